"""The designs of the CCRep and CoDiSum papers, and their baselines: input and output of each."""
