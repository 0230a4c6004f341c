package org.edgeleaf.core;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.Executor;

/**
 * Everything that the app does, apart from drawing it. A session outlives the screen, so turning the phone
 * loses nothing. Call it on the UI thread; files, decoding and inference stay on the worker.
 */
public final class Session {
    private static final int THREADS = 1;
    static final int MAX_FILE_MB = 200;

    /** A file from a picker, the camera or the app's assets. It is opened on the worker. */
    public interface Source {
        InputStream open() throws IOException;
    }

    public interface Screen {
        void show(State state, boolean busy);
    }

    /** What to draw. Whatever does not exist yet is null. */
    public static final class State {
        public final ModelCard card;
        /** Whether a model that the user opened stands in for the built-in one. */
        public final boolean replacesBuiltIn;

        public final Pixels preview;
        public final Prediction prediction;
        public final String problem;

        State(ModelCard card, boolean replacesBuiltIn, Pixels preview, Prediction prediction, String problem) {
            this.card = card;
            this.replacesBuiltIn = replacesBuiltIn;
            this.preview = preview;
            this.prediction = prediction;
            this.problem = problem;
        }
    }

    private enum Task { LOAD_SAVED, OPEN_MODEL, USE_BUILT_IN, CLASSIFY }

    private final Source builtIn;
    private final Engine.Factory engines;
    private final Decoder decoder;
    private final Executor worker;
    private final Executor ui;
    private final File chosenModel;
    private final File builtInModel;
    private final File incoming;

    private Classifier classifier; // only the worker touches this

    private State state = new State(null, false, null, null, null); // and only the UI thread these
    private int waiting;
    private Screen screen;

    /** `builtIn` is null if the app ships no model. `worker` must run one task at a time, in order. */
    public Session(
            File folder, Source builtIn, Engine.Factory engines, Decoder decoder, Executor worker, Executor ui) {
        this.builtIn = builtIn;
        this.engines = engines;
        this.decoder = decoder;
        this.worker = worker;
        this.ui = ui;
        chosenModel = new File(folder, "chosen.tflite");
        builtInModel = new File(folder, "built-in.tflite");
        incoming = new File(folder, "incoming");
        submit(Task.LOAD_SAVED, null);
    }

    /** Shows the present state on this screen, and every later one. */
    public void attach(Screen screen) {
        this.screen = screen;
        show();
    }

    public void detach(Screen screen) {
        if (this.screen == screen) {
            this.screen = null;
        }
    }

    /** Uses this model from now on, also after a restart. A wrong file leaves the present one in use. */
    public void openModel(Source model) {
        submit(Task.OPEN_MODEL, model);
    }

    public void useBuiltInModel() {
        submit(Task.USE_BUILT_IN, null);
    }

    public void classify(Source photo) {
        submit(Task.CLASSIFY, photo);
    }

    private void submit(final Task task, final Source source) {
        waiting++;
        show();
        worker.execute(new Runnable() {
            @Override
            public void run() {
                final State next = attempt(task, source);
                ui.execute(new Runnable() {
                    @Override
                    public void run() {
                        state = next;
                        waiting--;
                        show();
                    }
                });
            }
        });
    }

    private void show() {
        if (screen != null) {
            screen.show(state, waiting > 0);
        }
    }

    private State attempt(Task task, Source source) {
        try {
            if (task == Task.CLASSIFY) {
                return predict(source);
            } else if (task == Task.OPEN_MODEL) {
                install(source, chosenModel);
            } else if (task == Task.LOAD_SAVED && chosenModel.exists()) {
                classifier = new Classifier(chosenModel, engines, THREADS);
            } else if (builtIn != null) {
                install(builtIn, builtInModel); // each time, since an update of the app may bring a new one
                chosenModel.delete();
            }
            return state(null, null, null);
        } catch (Refusal e) {
            return state(null, null, e.getMessage());
        } catch (IOException | RuntimeException e) { // a picker's provider may throw anything
            return state(null, null, "The file could not be used: " + e.getMessage());
        } catch (OutOfMemoryError e) {
            return state(null, null, "The phone has too little free memory for this file.");
        } finally {
            incoming.delete();
        }
    }

    private State predict(Source source) throws IOException {
        if (classifier == null) {
            throw new Refusal("Open a model first.");
        }
        receive(source);
        try (Photo photo = new Photo(decoder, incoming, classifier.card.inputSize)) {
            return state(photo.preview(), classifier.predict(photo), null);
        }
    }

    private void install(Source source, File target) throws IOException {
        receive(source);
        try (FileOutputStream written = new FileOutputStream(incoming, true)) {
            written.getFD().sync(); // a flat battery must leave the old model or the whole new one
        }
        Classifier opened = new Classifier(incoming, engines, THREADS);
        // The runtime maps the file, which is the same file under its new name.
        if (!incoming.renameTo(target)) {
            opened.close();
            throw new Refusal("The model could not be saved. Free some storage and try again.");
        }
        if (classifier != null) {
            classifier.close();
        }
        classifier = opened;
    }

    /** A picked file may be a pipe that reads only once, and Android 6 reads EXIF only from a real file. */
    private void receive(Source source) throws IOException {
        try (InputStream from = source.open(); FileOutputStream to = new FileOutputStream(incoming)) {
            Streams.copy(from, to, MAX_FILE_MB);
        }
    }

    private State state(Pixels preview, Prediction prediction, String problem) {
        ModelCard card = classifier == null ? null : classifier.card;
        return new State(card, builtIn != null && chosenModel.exists(), preview, prediction, problem);
    }
}
