"""Whole comparison studies from one file, on one machine or a Dask cluster."""
