"""Model files: ONNX in, int8 .tflite out, and the host runtimes that run them."""
