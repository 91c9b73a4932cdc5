// Command server serves the payments API.
package main

import (
	"flag"
	"log"
	"net/http"

	"example.com/payments"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8142", "the address to listen on")
	flag.Parse()
	log.Fatal(http.ListenAndServe(*listen, payments.NewHandler()))
}
