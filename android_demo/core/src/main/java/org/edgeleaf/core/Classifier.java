package org.edgeleaf.core;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;

/** From a photo to a prediction, with nothing but a .tflite. Use it from one thread at a time. */
public final class Classifier implements AutoCloseable {
    public final ModelCard card;
    private final Engine engine;

    public Classifier(File model, Engine.Factory engines, int threads) throws IOException {
        card = ModelFile.readCard(model);
        try {
            engine = engines.open(model, threads);
        } catch (RuntimeException | LinkageError e) {
            throw new Refusal("LiteRT cannot run the model here: " + e.getMessage());
        }
        try {
            expect(engine.inputs(), "uint8" + Arrays.asList(1, card.inputSize, card.inputSize, 3));
            expect(engine.outputs(), "float32" + Arrays.asList(1, card.labels.size()));
        } catch (Refusal | RuntimeException e) {
            engine.close();
            throw e;
        }
    }

    private static void expect(String[] tensors, String expected) throws Refusal {
        if (tensors.length != 1 || !tensors[0].equals(expected)) {
            throw new Refusal("The model has the tensors " + Arrays.toString(tensors)
                    + " where its card promises " + expected + ". Export it again.");
        }
    }

    public Prediction predict(File file, Decoder decoder) throws IOException {
        try (Photo photo = new Photo(decoder, file, card.inputSize)) {
            return predict(photo);
        }
    }

    Prediction predict(Photo photo) {
        return new Prediction(card, scores(photo.square(card.inputSize)));
    }

    float[] scores(Pixels pixels) {
        float[] scores = new float[card.labels.size()];
        engine.run(pixels.rgb, scores);
        return scores;
    }

    @Override
    public void close() {
        engine.close();
    }
}
