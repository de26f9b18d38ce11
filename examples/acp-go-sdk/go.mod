module example.com/acp-go-sdk-subject

go 1.26.0

require github.com/coder/acp-go-sdk v0.20.0
