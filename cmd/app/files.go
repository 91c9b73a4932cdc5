package main

import (
	"fmt"
	"io"
	"os"
)

const (
	maxKeyFile  = 1 << 20
	maxArtifact = 512 << 20
	maxManifest = 256 << 20
)

// readFile reads a whole file, or a pipe, of at most limit bytes.
func readFile(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}
