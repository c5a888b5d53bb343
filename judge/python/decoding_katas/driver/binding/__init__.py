"""Infers how existing decoding code is called, and presents it as a kata's function.

Names, annotations and docstrings decide what a parameter means. Probing decides only what
cannot hide a bug: containers, ranks, result forms and conventions.
"""
