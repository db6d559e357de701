"""These are B-PRO, its baselines and its successors. Private."""
