"""ONNX graphs as blocks, checked against onnxruntime on every load."""
