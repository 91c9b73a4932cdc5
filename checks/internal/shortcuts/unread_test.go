package shortcuts

var rubySpec = sample{"spec/cart_spec.rb", "it('adds') { expect(total).to eq(3) }\n"}

var unreadStories = []story{
	tell("deleted", testDeleted, rubySpec.remove()),
	tell("deleted", testDeleted, rubySpec.at("Tests/ShopTests/Cart.swift").remove()),
	tell("deleted, in a language without a name", testDeleted, rubySpec.at("policy/cart_test.rego").remove()),
	tell("removed with its code", testRetired, rubySpec.remove(), sample{"lib/cart.rb", "class Cart; end"}.remove()),
	tell("rewritten", testReplaced, rubySpec.remove(), add("test/cart_test.rb", "")),
	tell("moved", "", rubySpec.move("spec/shop/cart_spec.rb")),
	tell("out of the pattern", testExcluded, rubySpec.move("spec/cart.rb")),
	tell("extension lost", testExcluded, rubySpec.move("spec/cart_spec.rb.bak")),
	tell("a helper deleted", "", rubySpec.at("spec/support/login.rb").remove()),
	tell("data deleted", "", rubySpec.at("spec/cart_test.json").remove()),
	tell("product code deleted", "", rubySpec.at("lib/latest.rb").remove()),
}
