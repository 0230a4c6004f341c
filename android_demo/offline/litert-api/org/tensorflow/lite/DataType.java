package org.tensorflow.lite;

/** See Interpreter. */
public enum DataType {}
