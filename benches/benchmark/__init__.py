"""Measures dimsnap beside dbt and a plain SQL merge. docs/performance.md has the method."""
