"""These functions gather what each page shows. They only read, and use no method that checks a permission."""
