"""Calls a Python solution and sends its results to the judge.

The driver never sees an expected value and decides no verdict. The judge starts it without
bytecode caches, so a module that only some requests need is imported where it is used.
"""
