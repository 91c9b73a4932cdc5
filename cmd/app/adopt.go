package main

type adoptCommands struct{}
