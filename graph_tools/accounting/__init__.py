"""Holds a program against its question, word by word. See `account.py`."""
