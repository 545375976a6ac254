"""Draws studies from the real tables, in every combination of the factors.

It imports nothing of the product, so a seed gives the same study to every release. A change here
changes the draws, and the kept results must then be measured again.
"""
