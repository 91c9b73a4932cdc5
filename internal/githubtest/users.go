package githubtest

var userRoutes []*route
