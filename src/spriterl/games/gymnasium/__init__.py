"""Users' Gymnasium games. Private."""
