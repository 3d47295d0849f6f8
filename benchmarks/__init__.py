"""Speed and robustness, measured. No test asserts a time."""
