package adopt

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// refuseLinks refuses even a link that stays in the repository: git would record
// the file under another path, where neither the App nor a reviewer looks for it.
func (s *Survey) refuseLinks(name string) error {
	for at := name; at != "."; at = path.Dir(at) {
		if info, err := s.root.Lstat(at); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			return fmt.Errorf("%s is a symbolic link, and init writes through none; put an ordinary file or folder in its place", at)
		}
	}
	return nil
}

// create writes a file that is not there yet. For one that is, the error is [fs.ErrExist].
func (s *Survey) create(name string, data []byte, mode fs.FileMode) error {
	if err := s.refuseLinks(name); err != nil {
		return err
	}
	if err := s.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return fmt.Errorf("cannot make the folder %s: %s", path.Dir(name), err.Error()) // not wrapped: a file in its place is ErrExist too
	}
	file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, s.root.Remove(name))
	}
	return nil
}

// replace swaps a file's contents in one step, so that a full disk cannot cost the user their settings.
func (s *Survey) replace(name string, data []byte, mode fs.FileMode) error {
	temporary := name + "." + rand.Text()
	if err := s.create(temporary, data, mode); err != nil {
		return err
	}
	if err := s.root.Rename(temporary, name); err != nil {
		return errors.Join(err, s.root.Remove(temporary))
	}
	return nil
}

// findLayer returns the path of a YAML file with that stem in any letter case, ignored by git or not, or "".
func (s *Survey) findLayer(folder, stem string) string {
	entries, _ := fs.ReadDir(s.root.FS(), folder) // create says why a folder cannot be used
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), stem+".yml") || strings.EqualFold(entry.Name(), stem+".yaml") {
			return path.Join(folder, entry.Name())
		}
	}
	return ""
}
