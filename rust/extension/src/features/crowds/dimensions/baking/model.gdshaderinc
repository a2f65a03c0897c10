uniform vec4 albedo_color : source_color;
uniform sampler2D albedo_texture : source_color, hint_default_white, SAMPLING;
uniform sampler2D metallic_texture : hint_default_white, SAMPLING;
uniform sampler2D roughness_texture : hint_default_white, SAMPLING;
uniform sampler2D orm_texture : hint_default_white, SAMPLING;
uniform sampler2D emission_texture : source_color, hint_default_black, SAMPLING;
uniform sampler2D normal_texture : hint_normal, SAMPLING;
uniform sampler2D ao_texture : hint_default_white, SAMPLING;
uniform vec4 emission : source_color;
uniform vec3 uv1_scale;
uniform vec3 uv1_offset;
uniform int metallic_texture_channel;
uniform int roughness_texture_channel;
uniform int ao_texture_channel;
uniform int emission_operator;
uniform float metallic;
uniform float metallic_specular;
uniform float roughness;
uniform float emission_energy_multiplier;
uniform float normal_scale;
uniform float ao_light_affect;
uniform float alpha_scissor_threshold;
uniform float grow_amount;

float channel(vec4 texel, int index) {
	return index > 3 ? dot(texel.rgb, vec3(0.333333)) : dot(texel, vec4(equal(ivec4(index), ivec4(0, 1, 2, 3))));
}

void vertex() {
	mat4 pose = crowd_skin(CUSTOM0, CUSTOM1, INSTANCE_CUSTOM.xy);
#ifdef GROW
	VERTEX += NORMAL * grow_amount;
#endif
	VERTEX = (pose * vec4(VERTEX, 1.0)).xyz;
	// The engine turns a normal between two bones by their blend, which squashes it.
	NORMAL = normalize((CUSTOM1.y > 0.0 ? mat3(pose) : crowd_for_normals(pose)) * NORMAL);
#ifdef NORMAL_ENABLED
	TANGENT = normalize(mat3(pose) * TANGENT);
	BINORMAL = normalize(mat3(pose) * BINORMAL);
#endif
#ifdef SRGB_COLORS
	if (!OUTPUT_IS_SRGB) {
		COLOR.rgb = crowd_linear(COLOR.rgb);
	}
#endif
	UV = UV * uv1_scale.xy + uv1_offset.xy;
	crowd_flash = INSTANCE_CUSTOM.w;
}

void fragment() {
	vec4 color = albedo_color * texture(albedo_texture, UV) * COLOR;
	ALBEDO = mix(color.rgb, vec3(1.0), crowd_flash);
	SPECULAR = metallic_specular;
	EMISSION = vec3(0.6 * crowd_flash);
#ifdef ORM
	vec3 orm = texture(orm_texture, UV).rgb;
#else
	vec3 orm = vec3(
		channel(texture(ao_texture, UV), ao_texture_channel),
		channel(texture(roughness_texture, UV), roughness_texture_channel) * roughness,
		channel(texture(metallic_texture, UV), metallic_texture_channel) * metallic
	);
#endif
	ROUGHNESS = orm.g;
	METALLIC = orm.b;
#ifdef AO_ENABLED
	AO = orm.r;
	AO_LIGHT_AFFECT = ao_light_affect;
#endif
#ifdef EMISSION_ENABLED
	vec3 glow = texture(emission_texture, UV).rgb;
	EMISSION += (emission_operator == 0 ? emission.rgb + glow : emission.rgb * glow) * emission_energy_multiplier;
#endif
#ifdef NORMAL_ENABLED
	NORMAL_MAP = texture(normal_texture, UV).rgb;
	NORMAL_MAP_DEPTH = normal_scale;
#endif
#ifdef TRANSPARENT
	ALPHA = color.a;
#endif
#ifdef SCISSOR
	ALPHA_SCISSOR_THRESHOLD = alpha_scissor_threshold;
#endif
}
