"""Damages right inputs, to see whether gpuacct notices. Start with run.py."""
