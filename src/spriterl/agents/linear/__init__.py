"""The first paper: B-PRO, its baselines and its successors. Private."""
