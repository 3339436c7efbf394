module lapse

go 1.19
