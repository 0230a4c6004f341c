package org.tensorflow.lite;

/** See Interpreter. */
public interface Tensor {
    DataType dataType();

    int[] shape();
}
