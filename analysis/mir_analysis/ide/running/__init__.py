"""Running a function, as the command line, the server and the debugger show it."""
