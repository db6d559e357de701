"""A game's score, read from its screen.

Once, before training: `trial` plays a little, `candidates` finds the numbers in its pictures,
`labels` and `evidence` describe each, and `choice` takes one and words the advice.
At every step: `reader` reads that number, and `tally` turns its readings into rewards.
"""
