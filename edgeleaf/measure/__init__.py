"""Latency, accuracy, robustness to cheap cameras, and the report that shows them."""
