"""Trains the designs of the CCRep and CoDiSum papers."""
