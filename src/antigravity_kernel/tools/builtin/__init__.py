"""The harness's own tools, as the gate and the model see them."""
