// Loadsarif loads SARIF files with go-sarif, and prints how many results each has.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
)

func main() {
	var reports []*sarif.Report
	for _, name := range os.Args[1:] {
		report, err := sarif.Open(name)
		if err != nil {
			log.Fatal(err)
		}
		reports = append(reports, report)
	}
	for _, report := range reports {
		fmt.Println(len(report.Runs[0].Results))
	}
}
