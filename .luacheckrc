std = "luajit"
max_line_length = 100

-- wrk calls the functions that a script defines, and Redis hands a script its arguments.
files["bench"] = {
    globals = { "wrk", "setup", "init", "delay", "request", "response", "done" },
    read_globals = { "redis", "KEYS", "ARGV", "cjson", "cmsgpack" },
}
