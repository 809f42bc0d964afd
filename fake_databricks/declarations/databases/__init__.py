"""These are the declarations of database instances and online stores. No database runs behind them."""
