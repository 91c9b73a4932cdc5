package report

import (
	"fmt"

	"exitcheck/contract"
	"exitcheck/text"
)

// Broken words a contract that cannot be used.
func Broken(faults contract.Faults) Summary {
	var items []Text
	for _, fault := range faults {
		items = append(items, Text(text.Code(fmt.Sprintf("%s:%d", fault.Path, fault.Line))+": "+text.Code(fault.Message)))
	}
	return Summary{
		Title: "The contract is broken",
		Lead:  []Text{"Nothing can be judged until it is mended. That is no fault of this pull request."},
		Sections: []Section{{
			Heading: "To mend", Ordered: true, Groups: [][]Text{items},
			Closing: []Text{"Open a pull request that changes only the contract. It goes to a person, and once it is merged this one is judged again."},
		}},
	}
}

// BrokenBlock words an issue's block that has faults, or that is in a repository without a contract.
func BrokenBlock(faults contract.Faults, noContract bool) Summary {
	var items []Text
	if noContract {
		items = append(items, "This repository has no contract, so its issues are not read. Add `.github/exitcheck.yml`, with at least `version: 1`.")
	}
	for _, fault := range faults {
		items = append(items, Text(fmt.Sprintf("Line %d of the block: %s", fault.Line, text.Code(fault.Message))))
	}
	return Summary{
		Title:    "This issue's exit conditions cannot be used",
		Lead:     []Text{"Mend them before an agent starts. An edit after its pull request is opened does not count."},
		Sections: []Section{{Heading: "To mend", Ordered: true, Groups: [][]Text{items}}},
	}
}

// SoundBlock takes the place of [BrokenBlock] once the block is mended or gone.
func SoundBlock() Summary {
	return Summary{Title: "This issue's exit conditions are mended", Lead: []Text{"Exitcheck finds no fault in them now."}}
}
