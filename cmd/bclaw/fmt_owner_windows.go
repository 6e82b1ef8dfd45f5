package main

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do: a new file inherits the access rules of its folder.
func keepOwner(*os.File, fs.FileInfo) {}
