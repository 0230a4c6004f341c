package org.tensorflow.lite;

import java.io.File;

/**
 * Declarations of the few LiteRT 1.4 members that the app calls, so that it compiles where the real library
 * cannot be downloaded. They go into no APK, and Gradle never sees them.
 */
public final class Interpreter {
    public static class Options {
        public native Options setNumThreads(int threads);
    }

    public Interpreter(File model, Options options) {}

    public native int getInputTensorCount();

    public native int getOutputTensorCount();

    public native Tensor getInputTensor(int index);

    public native Tensor getOutputTensor(int index);

    public native void run(Object input, Object output);

    public native void close();
}
