package shell

import "strings"

// cmdlet notes what PowerShell's own commands for writing files do. One with a
// parameter that may change which files those are, such as -Filter, is left to the stop.
func (r reader) cmdlet(program string, args []string) {
	var path, destination string
	var operands []string
	for ; len(args) > 0; args = args[1:] {
		switch name := strings.ToLower(args[0]); {
		case !strings.HasPrefix(name, "-"):
			operands = append(operands, args[0])
		case among(name, "-force -recurse -append -nonewline -passthru -verbose"), strings.HasPrefix(name, "-confirm"):
		case len(args) == 1:
			return
		case among(name, "-path -literalpath -filepath"):
			path, args = args[1], args[1:]
		case name == "-destination":
			destination, args = args[1], args[1:]
		case among(name, "-value -inputobject -encoding -erroraction"):
			args = args[1:]
		default:
			return
		}
	}
	if path == "" && len(operands) > 0 {
		path, operands = operands[0], operands[1:]
	}
	if destination == "" {
		destination = first(operands)
	}
	switch {
	case path == "":
	case program == "remove-item":
		r.noteAll(Remove, strings.FieldsFunc(strings.Join(append(operands, path), ","), func(c rune) bool { return c == ',' })...)
	case program != "copy-item" && program != "move-item":
		r.noteAll(Alter, path)
	case destination == "":
	case program == "copy-item":
		r.transfer("cp", []string{path, destination})
	default:
		r.transfer("mv", []string{path, destination})
	}
}
