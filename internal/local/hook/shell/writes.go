package shell

import (
	"os"
	"path/filepath"
	"strings"
)

// A Write is a change to a file or a folder, whose path is absolute but not clean.
type Write struct {
	Action Action
	Path   string
	Source string // for Copy, a path; for Put, the content; for Patch, the patch, and Path is the folder
}

// An Action is a kind of write.
type Action int

// The actions.
const (
	Alter   Action = iota // to content that is not known
	Put                   // to known content
	Copy                  // to that of another file or folder
	Link                  // to a link
	Remove                // with all that is in it
	Restore               // to content that git has for the path
	Patch                 // as apply_patch does
)

func (r reader) note(action Action, path, source string) {
	if action != Remove && !known(source) {
		action, source = Alter, ""
	}
	if path != "" && known(path) && !strings.HasPrefix(filepath.ToSlash(path), "/dev/") {
		r.Writes = append(r.Writes, Write{action, path, source})
	}
}

func (r reader) put(path string, content stream) {
	switch {
	case content.restored != "" && strings.HasSuffix(filepath.ToSlash(filepath.Clean(path)), "/"+strings.TrimPrefix(content.restored, "./")):
		r.note(Restore, path, "")
	case content.file != "":
		r.note(Copy, path, content.file)
	default:
		r.note(Put, path, content.text)
	}
}

// files returns the paths that operands stand for, with patterns matched against the disk.
func (r reader) files(operands []string) (paths []string) {
	for _, operand := range operands {
		path := r.absolute(operand)
		if _, err := os.Lstat(path); err == nil || !strings.ContainsAny(operand, "*?[") {
			paths = append(paths, path)
			continue
		}
		matches, _ := filepath.Glob(path) // a malformed pattern matches nothing
		for _, match := range matches {
			if !strings.HasPrefix(filepath.Base(match), ".") || strings.HasPrefix(filepath.Base(path), ".") {
				paths = append(paths, match)
			}
		}
	}
	return paths
}

func (r reader) noteAll(action Action, operands ...string) {
	for _, path := range r.files(operands) {
		r.note(action, path, "")
	}
}

// writes notes what the plain programs for writing files do.
func (r reader) writes(c command, in stream) {
	switch program, args := c.program(), c[1:]; program {
	case "rm", "unlink", "shred":
		r.noteAll(Remove, parseOptions(args, "").operands...)
	case "cp", "mv", "ln", "install":
		r.transfer(program, args)
	case "set-content", "add-content", "clear-content", "out-file", "remove-item", "copy-item", "move-item":
		r.cmdlet(program, args)
	case "tee":
		o := parseOptions(args, "")
		if o.has("-a --append") {
			in = unknownStream
		}
		for _, path := range r.files(o.operands) {
			r.put(path, in)
		}
	case "touch":
		for _, path := range r.files(parseOptions(args, "-d -r -t --date --reference").operands) {
			if _, err := os.Stat(path); err != nil {
				r.note(Put, path, "")
			}
		}
	case "mkdir":
		for _, path := range r.files(parseOptions(args, "-m --mode").operands) {
			r.folders[filepath.Clean(path)] = true
		}
	case "truncate":
		r.noteAll(Alter, parseOptions(args, "-s -r --size --reference").operands...)
	case "sed", "gsed":
		r.inPlace(parseOptions(args, "-e -f --expression --file"), "-e -f --expression --file")
	case "perl":
		r.inPlace(parseOptions(args, "-e -E -I -M -m"), "-e -E")
	case "dd":
		for _, word := range args {
			if path, ok := strings.CutPrefix(word, "of="); ok {
				r.noteAll(Alter, path)
			}
		}
	case "curl", "wget":
		names := map[string]string{"curl": "-o --output", "wget": "-O --output-document"}[program]
		if path, given := parseOptions(args, names+" -X -H -d -u").get(names); given && path != "-" {
			r.noteAll(Alter, path)
		}
	case "apply_patch", "applypatch":
		if dir := r.variables.Get("PWD").Str; known(dir) {
			r.Writes = append(r.Writes, Write{Patch, dir, first(args) + in.text})
		}
	}
}

// inPlace notes the files that -i edits. One that is not there is the script, or the suffix of BSD's -i.
func (r reader) inPlace(o options, scriptOptions string) {
	if !o.has("-i --in-place") {
		return
	}
	if !o.has(scriptOptions) && len(o.operands) > 0 {
		o.operands = o.operands[1:]
	}
	for _, path := range r.files(o.operands) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			r.note(Alter, path, "")
		}
	}
}

func (r reader) gitWrites(subcommand string, rest []string) {
	switch o := parseOptions(rest, ""); {
	case o.has("-n --dry-run --cached"):
	case subcommand == "rm" || subcommand == "mv":
		r.writes(append(command{subcommand}, rest...), stream{})
	case subcommand == "restore" && !o.has("-S --staged") || subcommand == "checkout" && len(rest) > 1 && rest[len(rest)-2] == "--":
		r.noteAll(Restore, o.operands[max(len(o.operands)-1, 0):]...)
	}
}

func (r reader) transfer(program string, args []string) {
	o := parseOptions(args, "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
	target, intoFolder := o.get("-t --target-directory")
	sources := o.operands
	if !intoFolder {
		if len(sources) < 2 || program == "install" && o.has("-d --directory") {
			return
		}
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		info, err := os.Stat(r.absolute(target))
		isFolder := err == nil && info.IsDir() || r.folders[filepath.Clean(r.absolute(target))]
		intoFolder = (isFolder || len(sources) > 1 || strings.HasSuffix(target, "/")) && !o.has("-T --no-target-directory")
	}
	for _, source := range r.files(sources) {
		path := r.absolute(target)
		if intoFolder {
			path += string(filepath.Separator) + filepath.Base(source)
		}
		if program == "ln" {
			r.note(Link, path, "")
		} else {
			r.note(Copy, path, source)
		}
		if program == "mv" {
			r.note(Remove, source, "")
		}
	}
}
