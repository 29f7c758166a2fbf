"""Models as ONNX graphs, with their geometry inside."""
