"""A chart laid out in pixels, once, for the window, a saved picture and the report."""
