"""These modules declare Delta Sharing. Its objects are securables, and no shared data is served."""
