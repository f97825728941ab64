module crashes

go 1.20
