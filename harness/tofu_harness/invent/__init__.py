"""This package invents a value that fits its name and its usage. The same question always gets the same answer."""
