package org.edgeleaf.core;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** Times one model and scores photos with it. edgeleaf/measure/android_app.py reads the report. */
public final class Benchmark {
    private static final int ROUNDS = 10;

    private final Engine.Factory engines;
    private final Decoder decoder;
    private final double turnMilliseconds;

    /** Each thread count is timed for about `seconds` in all. */
    public Benchmark(Engine.Factory engines, Decoder decoder, double seconds) {
        this.engines = engines;
        this.decoder = decoder;
        this.turnMilliseconds = 1000 * seconds / ROUNDS;
    }

    /** Load time, the first call and whole photos are measured with the first thread count. */
    public JSONObject run(File model, List<File> photos, int[] threadCounts) throws IOException, JSONException {
        JSONObject report = new JSONObject();
        long start = System.nanoTime();
        try (Classifier classifier = new Classifier(model, engines, threadCounts[0])) {
            report.put("load_ms", Timings.millisecondsSince(start));
            Pixels noise = new Pixels(classifier.card.inputSize, classifier.card.inputSize);
            new Random(0).nextBytes(noise.rgb);
            report.put("first_call_ms", time(classifier, noise));
            report.put("threads", timeInTurns(model, noise, threadCounts));
            scorePhotos(classifier, photos, report);
        }
        return report;
    }

    /** The thread counts take turns, so that a chip that heats up slows all of them alike. */
    private JSONObject timeInTurns(File model, Pixels pixels, int[] threadCounts)
            throws IOException, JSONException {
        List<Classifier> classifiers = new ArrayList<>();
        List<Timings> timings = new ArrayList<>();
        try {
            for (int threads : threadCounts) {
                Classifier classifier = new Classifier(model, engines, threads);
                classifiers.add(classifier);
                timings.add(new Timings());
                takeTurn(classifier, pixels, new Timings()); // warm-up
            }
            for (int turn = 0; turn < ROUNDS * threadCounts.length; turn++) {
                int next = (turn + turn / threadCounts.length) % threadCounts.length;
                takeTurn(classifiers.get(next), pixels, timings.get(next));
            }
        } finally {
            for (Classifier classifier : classifiers) {
                classifier.close();
            }
        }
        JSONObject byThreads = new JSONObject();
        for (int i = 0; i < threadCounts.length; i++) {
            byThreads.put(String.valueOf(threadCounts[i]), timings.get(i).summary());
        }
        return byThreads;
    }

    private void takeTurn(Classifier classifier, Pixels pixels, Timings timings) {
        classifier.scores(pixels); // refills the caches that the last turn emptied
        long start = System.nanoTime();
        do {
            timings.add(time(classifier, pixels));
        } while (Timings.millisecondsSince(start) < turnMilliseconds);
    }

    private static double time(Classifier classifier, Pixels pixels) {
        long start = System.nanoTime();
        classifier.scores(pixels);
        return Timings.millisecondsSince(start);
    }

    /** Each guess is a place in "labels", or -1 for a photo that this phone cannot read. */
    private void scorePhotos(Classifier classifier, List<File> photos, JSONObject report)
            throws IOException, JSONException {
        JSONArray guesses = new JSONArray();
        Timings timings = new Timings();
        for (File photo : photos) {
            long start = System.nanoTime();
            try {
                String label = classifier.predict(photo, decoder).top(1).get(0).label;
                timings.add(Timings.millisecondsSince(start));
                guesses.put(classifier.card.labels.indexOf(label));
            } catch (Refusal e) {
                guesses.put(-1);
            }
        }
        report.put("labels", new JSONArray(classifier.card.labels));
        report.put("guesses", guesses);
        report.put("photo_latency_ms", timings.summary());
    }
}
