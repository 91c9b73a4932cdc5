// Command openapi prints the API description, made from the routes and their Go types.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"example.com/payments"
)

type object = map[string]any

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	schemas       = object{} // every struct that schema has met, by name
)

func main() {
	paths := map[string]object{}
	for _, route := range payments.Routes {
		if paths[route.Path] == nil {
			paths[route.Path] = object{}
		}
		paths[route.Path][strings.ToLower(route.Method)] = operation(route)
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	err := out.Encode(object{
		"openapi":    "3.0.3",
		"info":       object{"title": "Payments", "version": "1.0.0"},
		"paths":      paths,
		"components": object{"schemas": schemas},
	})
	if err != nil {
		log.Fatal(err)
	}
}

func operation(route payments.Route) object {
	responses := object{}
	for status, body := range route.Responses {
		responses[strconv.Itoa(status)] = object{"description": http.StatusText(status), "content": content(body)}
	}
	parameters := []object{}
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	described := object{"parameters": parameters, "responses": responses}
	if route.Request != nil {
		described["requestBody"] = object{"required": true, "content": content(route.Request)}
	}
	return described
}

func content(body any) object {
	return object{"application/json": object{"schema": schema(reflect.TypeOf(body))}}
}

func schema(t reflect.Type) object {
	switch t.Kind() {
	case reflect.String:
		return object{"type": "string"}
	case reflect.Int64:
		return object{"type": "integer", "format": "int64"}
	case reflect.Struct:
		properties, required := object{}, []string{}
		for field := range t.Fields() {
			name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
			properties[name] = schema(field.Type)
			if option != "omitempty" {
				required = append(required, name)
			}
		}
		schemas[t.Name()] = object{"type": "object", "properties": properties, "required": required}
		return object{"$ref": "#/components/schemas/" + t.Name()}
	}
	panic("no schema for the type " + t.String())
}
