"""Each network's pre- and post-processing in numpy and OpenCV, shared by analysis, training and the Hub."""
