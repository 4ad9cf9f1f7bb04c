"""Synthetic cheques, letters, sheets and signature fields, on which the stroke network and the locator train.

Everything is drawn as layers of ink, where 0 is none and 255 is black. No real scan is used.
"""
