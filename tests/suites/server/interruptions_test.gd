extends TestCase
## Whatever a member sets off, be it an `_init`, a notification or a destructor, may use the same node in any way.

const TATTLER = "extends %s\nfunc _notification(_what):\n\tBus.event.emit(null, 'notified')\n"

var _interruptions = 0


func _tattler(kind):
	return Make.script(TATTLER % kind).new()


func _arguments_for(method):
	var defaults = func(info): return null if info.type in [TYPE_NIL, TYPE_OBJECT] else type_convert(null, info.type)
	return method.args.map(defaults)


func _rewrite_every_property(target):
	for property in ClassDB.class_get_property_list(target.get_class(), true):
		if ClassDB.class_get_property_setter(target.get_class(), property.name):
			target.set(property.name, target.get(property.name))


func _interrupt_each_method_of(build):
	var sample = build.call()
	var methods = ClassDB.class_get_method_list(sample.get_class(), true)
	await frames()
	for method in methods.filter(func(it): return it.name != "load_state"):
		var target = build.call()
		await frames(2)
		var interrupt = func(_node, _step):
			_interruptions += 1
			_rewrite_every_property(target)
		Bus.event.connect(interrupt, CONNECT_ONE_SHOT)
		target.callv(method.name, _arguments_for(method))
		if Bus.event.is_connected(interrupt):
			Bus.event.disconnect(interrupt)
		errors.forget_those_from("messages.rs")
		equal(errors.take(), [], method.name)
		level.get_children().map(func(child): child.free())
	check(_interruptions > 0, "no member ran a script")


func _entries():
	return [Make.node(_tattler("SpawnBudgetEntry"), {scene = Make.probe_scene()})]


func test_a_source():
	await _interrupt_each_method_of(func(): return add(Make.source(null, {entries = _entries()})))


func test_a_director():
	await _interrupt_each_method_of(
		func(): return add(Make.director({entries = _entries(), pacing = _tattler("SpawnBudgetPacing")}))
	)


func test_a_projectile_node():
	var build = func():
		var bullets = add(Make.node(SweptProjectiles.new(), {mesh = _tattler("BoxMesh")}))
		bullets.set_projectile_data(bullets.fire(Vector3.ZERO, Vector3.ONE), _tattler("RefCounted"))
		return bullets
	await _interrupt_each_method_of(build)


func test_a_tick_client():
	var build = func():
		var body = Make.solid(_tattler("CharacterBody3D"), Vector3.ONE, {velocity = Vector3.ONE})
		body.set_notify_local_transform(true)
		return add(Make.throttled(body, {profile = _tattler("TickGroupProfile")})).get_node("Client")
	await _interrupt_each_method_of(build)
