shader_type spatial;
// Courses of stones, laid in world space so that they run on from one wall to the next.

varying vec3 place;
varying float flatness;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	flatness = abs(NORMAL.y);
}

void fragment() {
	vec2 at = (flatness > 0.7 ? place.xz : vec2(place.x + place.z, place.y)) / vec2(1.2, 0.6);
	at.x += 0.5 * floor(at.y);
	float shade = fract(sin(dot(floor(at), vec2(41.3, 89.7))) * 4375.85);
	vec2 inside = step(vec2(0.05, 0.1), fract(at));
	ALBEDO = vec3(0.56, 0.53, 0.52) * (0.85 + 0.25 * shade) * (0.72 + 0.28 * inside.x * inside.y);
	ROUGHNESS = 1.0;
}
