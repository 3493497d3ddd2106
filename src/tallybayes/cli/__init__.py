"""The command line. Each command is a module: arguments in, formatting out."""
