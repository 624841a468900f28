"""The input and output of each model. Training and serving share this code."""
