shader_type spatial;

uniform vec3 low_color : source_color = vec3(0.27, 0.42, 0.22);
uniform vec3 high_color : source_color = vec3(0.44, 0.55, 0.27);
uniform vec3 road_color : source_color = vec3(0.66, 0.57, 0.41);
uniform float road_radius = 75.0;

varying vec2 place;

float hash(vec2 cell) {
	return fract(sin(dot(cell, vec2(41.3, 89.7))) * 4375.85);
}

float patches(vec2 at) {
	vec2 cell = floor(at);
	vec2 blend = smoothstep(0.0, 1.0, fract(at));
	float near = mix(hash(cell), hash(cell + vec2(1.0, 0.0)), blend.x);
	float far = mix(hash(cell + vec2(0.0, 1.0)), hash(cell + vec2(1.0, 1.0)), blend.x);
	return mix(near, far, blend.y);
}

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xz;
}

void fragment() {
	float shade = patches(place / 14.0) * 0.65 + patches(place / 3.5) * 0.35;
	ALBEDO = mix(low_color, high_color, floor(shade * 6.0) / 5.0);
	float off_road = abs(length(place) - road_radius) + patches(place / 1.5) * 0.8;
	ALBEDO = mix(road_color * (0.9 + shade * 0.2), ALBEDO, smoothstep(3.0, 3.1, off_road));
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
